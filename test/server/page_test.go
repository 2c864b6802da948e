//go:build unix && peer

package server_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

const hostile = `</script><img src=x onerror="document.title='taken'">`

// tab is the server's page in Chromium, which must be on the PATH.
type tab struct {
	*testing.T
	ctx context.Context
}

func (b tab) eval(script string) string {
	b.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](`String(`+script+`)`))
	check(b, err)
	return text
}

// awaitText waits for an element that has a text in it.
func (b tab) awaitText(selector, text string) {
	b.Helper()
	eventually(b, func() string {
		if shown := b.eval(fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.textContent)`, selector)); !strings.Contains(shown, text) {
			return fmt.Sprintf("no %q in %s: %s", text, selector, b.eval(`document.body.innerText`))
		}
		return ""
	})
}

func (b tab) click(selector, text string) {
	b.Helper()
	b.awaitText(selector, text)
	b.eval(fmt.Sprintf(`[...document.querySelectorAll(%q)].find(e => e.textContent.includes(%q)).click()`, selector, text))
}

// picture saves a screenshot, if HEARTH_SCREENSHOTS names a directory.
func (b tab) picture(name string) {
	if dir := os.Getenv("HEARTH_SCREENSHOTS"); dir != "" {
		png, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		check(b, err)
		check(b, os.WriteFile(filepath.Join(dir, "serve-"+name+".png"), png, 0o644))
	}
}

func TestPage(t *testing.T) {
	t.Parallel()
	cloud := newSmallCloud(t)
	c := newSite(t, cloud.variables()...).serve("-keystone").as(owner, "ours")
	c.await(c.create("broken", simple, parameters(object{"fail": true})), "CREATE_FAILED")
	path := c.create("web", networkTemplate+fmt.Sprintf(`  password: {type: OS::Heat::RandomString, depends_on: net}
  %[1]q: {type: OS::Heat::Value, depends_on: password, properties: {value: %[1]q}}
  last: {type: OS::Heat::Value, depends_on: password, properties: {value: {get_attr: [password, value]}}}
outputs:
  %[1]q: {value: %[1]q}
  secret: {value: {get_attr: [password, value]}}
`, strings.ReplaceAll(hostile, "/", "")), object{"environment": "resource_registry: {resources: {last: {hooks: pre-create}}}"})

	ctx, cancel := chromedp.NewExecAllocator(t.Context(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))...)
	defer cancel()
	ctx, cancel = chromedp.NewContext(ctx)
	defer cancel()
	b := tab{t, ctx}
	check(t, chromedp.Do(ctx, chromedp.EmulateViewport(1440, 860), chromedp.Navigate(c.origin+"/ui/")))
	signIn := func(token string) {
		b.eval(fmt.Sprintf(`document.querySelector("input").value = %q`, token))
		b.click("button", "Sign in")
	}
	signIn("wrong")
	b.awaitText(".sign-in .problem", "not valid")
	signIn(reader)
	b.awaitText("aside a", "CREATE_FAILED")
	b.click("aside a", "web")
	b.awaitText(".warning", "paused at the hook pre-create")
	b.picture("live")

	c.expect(http.StatusOK, http.MethodPost, path+"/resources/last/signal", object{"unset_hook": "pre-create"})
	secret := c.await(path, "CREATE_COMPLETE").str("stack.outputs.1.output_value")
	b.awaitText(".chip", "4 complete")
	for _, pane := range [][2]string{{"Events", "CREATE paused until"}, {"Outputs", "(sensitive value)"}} {
		b.click(".tabs button", pane[0])
		b.awaitText("td", pane[1])
		b.picture(strings.ToLower(pane[0]))
	}
	b.awaitText(".outputs-pane td", "<img src=x")

	cloud.look(func() { clear(cloud.networks) })
	b.click(".tabs button", "Drift")
	b.awaitText(".drift-pane .card", "changed outside of Hearth")
	b.picture("drift")
	equal(t, b.eval(`[document.title, document.images.length]`), "Hearth,0")
	for _, data := range []string{"", "/drift"} {
		if strings.Contains(c.get(c.origin+"/ui/stacks/web"+data).text, secret) {
			t.Errorf("the page's %q has a secret", data)
		}
	}
}
