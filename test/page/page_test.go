//go:build peer

// Package page_test opens the pages of "plan -html" in Chromium, which must be
// on the PATH. If HEARTH_SCREENSHOTS names a directory, it gets a picture of each.
package page_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"hearth/internal/scripttest"
)

const hostile = `</script><img src=x onerror="document.title='taken'"><!--`

// project is a directory in which hearth is run.
type project struct {
	*testing.T
	dir string
	env []string
}

func newProject(t *testing.T, files map[string]string) project {
	p := project{t, t.TempDir(), scripttest.Environ(t, scripttest.Options{})}
	for name, text := range files {
		p.check(os.MkdirAll(filepath.Dir(filepath.Join(p.dir, name)), 0o755))
		p.check(os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o600))
	}
	return p
}

func (p project) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p project) hearth(args ...string) {
	p.Helper()
	command := exec.CommandContext(p.Context(), scripttest.Binary(p), args...)
	command.Dir, command.Env = p.dir, p.env
	if out, err := command.CombinedOutput(); err != nil {
		p.Fatalf("hearth %s: %v\n%.2000s", args[0], err, out)
	}
}

// tab is a plan's page, open in a browser.
type tab struct {
	project
	ctx context.Context
}

func (p project) plan(flags ...string) tab {
	p.hearth(append([]string{"plan", "-html=plan.html"}, flags...)...)
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	p.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))...)
	p.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	p.Cleanup(cancel)
	p.check(chromedp.Do(ctx, chromedp.EmulateViewport(1440, 860), chromedp.Navigate("file://"+filepath.ToSlash(filepath.Join(p.dir, "plan.html")))))
	return tab{p, ctx}
}

// texts returns the text of each element that the selector finds.
func (t tab) texts(selector string) []string {
	t.Helper()
	found, err := chromedp.Run(t.ctx, chromedp.Evaluate[[]string](fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.textContent)`, selector)))
	t.check(err)
	return found
}

func (t tab) shows(selector string, want ...string) {
	t.Helper()
	if got := t.texts(selector); !slices.Equal(got, want) {
		t.Fatalf("%s shows %.20q, want %q", selector, got, want)
	}
}

func (t tab) holds(condition string) {
	t.Helper()
	holds, err := chromedp.Run(t.ctx, chromedp.Evaluate[bool](condition))
	if t.check(err); !holds {
		t.Errorf("not so: %s", condition)
	}
}

func (t tab) click(selector string) {
	t.Helper()
	t.check(chromedp.Do(t.ctx, chromedp.Click(chromedp.CSS(selector))))
}

func (t tab) search(text string) {
	t.Helper()
	t.check(chromedp.Do(t.ctx, chromedp.SendKeys(chromedp.CSS("input"), text)))
}

func (t tab) screenshot(name string) {
	if dir := os.Getenv("HEARTH_SCREENSHOTS"); dir != "" {
		picture, err := chromedp.Run(t.ctx, chromedp.CaptureScreenshot())
		t.check(err)
		t.check(os.WriteFile(filepath.Join(dir, name+".png"), picture, 0o644))
	}
}

func TestHostileTextStaysText(t *testing.T) {
	p := newProject(t, map[string]string{"stack.yaml": fmt.Sprintf(`
heat_template_version: 2018-08-31
parameters:
  secret: {type: string, hidden: true}
resources:
  %[1]q:
    type: OS::Heat::Value
    properties: {value: {%[2]q: %[2]q, secret: {get_param: secret}}}
  __proto__:
    type: OS::Heat::None
    depends_on: %[1]q
outputs:
  %[2]q: {value: {get_param: secret}}
`, strings.ReplaceAll(hostile, "/", ""), hostile)})
	page := p.plan("-stack=hostile", "-t=stack.yaml", "-P", "secret=plum-orchard", "-show-sensitive")
	page.screenshot("hostile")
	page.shows("title:not(svg *)", `stack "hostile"`)
	page.shows("img")
	page.shows(".chip", "+ 2 create")
	if edges := page.texts(".edge"); len(edges) != 1 {
		t.Errorf("%d edges are drawn, want 1", len(edges))
	}
	if lines := strings.Join(page.texts(".line"), "\n"); !strings.Contains(lines, "</script><img src=x") || !strings.Contains(lines, "(sensitive value)") {
		t.Errorf("the values are not shown as text:\n%s", lines)
	}
	if source, err := os.ReadFile(filepath.Join(p.dir, "plan.html")); err != nil || strings.Contains(string(source), "plum-orchard") {
		t.Errorf("the page holds the secret, or is missing: %v", err)
	}
}

func TestFiveThousandResources(t *testing.T) {
	var chain strings.Builder
	chain.WriteString("variable \"seed\" {}\nresource \"terraform_data\" \"link0\" { input = var.seed }\n")
	for i := 1; i < 1000; i++ {
		fmt.Fprintf(&chain, "resource \"terraform_data\" \"link%d\" { depends_on = [terraform_data.link%d] }\n", i, i-1)
	}
	page := newProject(t, map[string]string{"chain/main.tf": chain.String(), "main.tf": `
resource "terraform_data" "fleet" {
  count = 4000
  input = "serial-${count.index}-x"
}
module "chain" {
  source = "./chain"
  seed   = terraform_data.fleet[0].id
}`}).plan()
	page.shows(".summary", "Plan: 5000 to add, 0 to change, 0 to destroy.")
	page.shows(".node .corner", "4000 ›", "1000 ›")
	page.screenshot("large")

	page.click(".node:last-child")
	page.shows("nav button", "All", "module.chain")
	page.screenshot("large-module")

	// A value is found wherever it is, and leads to its place in the graph.
	page.search("serial-3777-")
	page.shows(".card b", "terraform_data.fleet[3777]")
	page.click(".card summary button")
	page.shows(".node.chosen .label", "fleet[3777]")
	page.screenshot("large-search")
}

func TestOneDestroyAmongManyIsInSight(t *testing.T) {
	p := newProject(t, map[string]string{"main.tf": `resource "terraform_data" "zone" { input = join("-", range(80)) }`})
	p.hearth("apply", "-auto-approve")
	var chain strings.Builder
	chain.WriteString("resource \"terraform_data\" \"fleet\" { count = 300 }\nresource \"terraform_data\" \"link0\" {}\n")
	for i := 1; i < 60; i++ {
		fmt.Fprintf(&chain, "resource \"terraform_data\" \"link%d\" { depends_on = [terraform_data.link%d] }\n", i, i-1)
	}
	p.check(os.WriteFile(filepath.Join(p.dir, "main.tf"), []byte(chain.String()), 0o600))
	page := p.plan()
	page.shows(".count + .card b", "terraform_data.zone")

	// Its node lies far below the window, and its value is wider than its card.
	page.click(".count + .card summary button")
	page.screenshot("destroy")
	page.holds(`document.querySelector(".node.chosen").getBoundingClientRect().bottom < innerHeight`)
	page.holds(`document.querySelector(".card pre").scrollWidth === document.querySelector(".card pre").clientWidth`)
}
