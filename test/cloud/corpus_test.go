//go:build cloud && soak

package cloud_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.yaml.in/yaml/v4"

	"hearth/internal/provider/openstack/cloud"
)

// TestCorpus deploys real templates, unmodified, filling in their parameters.
// Those that Heat deploys, Hearth must deploy, plan empty and destroy without a trace.
//
// HEARTH_CLOUD_CORPUS says how many of each kind that Heat deploys to try, smallest first, and
// HEARTH_CLOUD_VERDICTS names a file that keeps Heat's verdicts between runs.
func TestCorpus(t *testing.T) {
	t.Parallel()
	t.Run("cloud", func(t *testing.T) { runCorpus(t, true) })
	t.Run("other", func(t *testing.T) { runCorpus(t, false) })
}

// runCorpus takes either the templates that name a cloud type themselves, or the rest.
func runCorpus(t *testing.T, withCloud bool) {
	c := &corpusRun{root: os.Getenv("HEARTH_CORPUS"), wanted: count(t, "HEARTH_CLOUD_CORPUS", 1), verdicts: os.Getenv("HEARTH_CLOUD_VERDICTS")}
	c.queue = c.candidates(t, withCloud)
	t.Run("workers", func(t *testing.T) {
		for i := range min(c.wanted, 2) {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				t.Parallel()
				for site := newSite(t); ; {
					if path := c.next(); path == "" {
						return
					} else if !c.try(site, path) {
						site = newSite(t)
					}
				}
			})
		}
	})
	if t.Logf("Heat deployed %d, and Hearth %d of them", c.byHeat, c.byHearth); c.byHeat < c.wanted || c.byHearth*100 < c.byHeat*98 {
		t.Fail()
	}
}

type corpusRun struct {
	root, verdicts string
	wanted         int

	mu               sync.Mutex
	queue            []string
	byHeat, byHearth int
}

var (
	cloudType = regexp.MustCompile(`(?i)type"?\s*:\s*["']?(OS::(Nova|Neutron|Cinder|Octavia|Swift|Designate)|AWS::EC2)::`)
	// These wait for a guest, which TestCorpusWithSignals plays.
	needsSignals = regexp.MustCompile(`::(WaitCondition|SwiftSignal|SoftwareDeployment|StructuredDeployment|ScalingPolicy|IAM::)`)
)

// candidates lists the valid templates that need no signal.
func (c *corpusRun) candidates(t *testing.T, withCloud bool) (paths []string) {
	table, err := os.ReadFile(filepath.Join(c.root, "verdicts.tsv"))
	if err != nil {
		t.Fatalf("HEARTH_CORPUS must name the corpus: %v", err)
	}
	sizes := map[string]int{}
	for line := range strings.Lines(string(table)) {
		if path, valid := strings.CutSuffix(line, "\tvalid\t-\n"); valid {
			text, err := os.ReadFile(filepath.Join(c.root, path))
			if check(t, err); cloudType.Match(text) == withCloud && !needsSignals.Match(text) {
				paths, sizes[path] = append(paths, path), len(text)
			}
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return sizes[a] - sizes[b] })
	return paths
}

func (c *corpusRun) next() (path string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.queue) > 0 && c.byHeat < c.wanted {
		path, c.queue = c.queue[0], c.queue[1:]
	}
	return path
}

// try reports whether the site is still fit for use.
func (c *corpusRun) try(s *site, path string) bool {
	template := filepath.Join(c.root, path)
	parameters := s.parameters(template)
	verdict := c.recalled(path)
	if verdict == "" {
		verdict = "deploys"
		if _, err := s.heatCreate(template, parameters...); err != nil {
			verdict = strings.Join(strings.Fields("fails: "+err.Error()), " ")
		}
		if err := errors.Join(s.heatDelete(), s.checkUnchanged()); err != nil {
			s.t.Logf("%s: Heat did not clean up: %v", path, err)
			return false
		}
		c.remember(s.t, path, verdict)
	}
	if verdict != "deploys" {
		return true
	}
	failure, leftovers := s.deploy(template, parameters), s.checkUnchanged()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byHeat++; failure == nil && leftovers == nil {
		c.byHearth++
		s.t.Logf("ok %s", path)
	} else {
		s.t.Logf("FAILED %s: %v", path, errors.Join(failure, leftovers))
	}
	return leftovers == nil
}

func (c *corpusRun) recalled(path string) string {
	text, _ := os.ReadFile(c.verdicts)
	for line := range strings.Lines(string(text)) {
		if verdict, ok := strings.CutPrefix(line, path+"\t"); ok {
			return strings.TrimSpace(verdict)
		}
	}
	return ""
}

func (c *corpusRun) remember(t *testing.T, path, verdict string) {
	file, err := os.OpenFile(cmp.Or(c.verdicts, os.DevNull), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	check(t, err)
	_, err = fmt.Fprintf(file, "%s\t%s\n", path, verdict)
	check(t, errors.Join(err, file.Close()))
}

// site is a project with what templates expect to find: a key, and a network with a way out.
type site struct {
	*workspace
	given doc
	held  map[string]int
}

func newSite(t *testing.T) *site {
	s := &site{workspace: newWorkspace(t)}
	store := "HEARTH_STORE=" + filepath.Join(t.TempDir(), "site.db")
	fixture := func(args ...string) []byte {
		cmd := s.command([]string{store}, args...)
		cmd.Args[len(cmd.Args)-1] = "site"
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Logf("%s", out)
		}
		return out
	}
	t.Cleanup(func() { fixture("destroy", "-auto-approve") })
	fixture("apply", "-auto-approve", "-t", "testdata/site.yaml")
	check(t, yaml.Unmarshal(fixture("output", "-json"), &s.given))
	public, err := call(s.client, cloud.Network, http.MethodGet, "networks?name=public", nil)
	check(t, err)
	s.given["public"] = doc{"value": public.Docs("networks")[0].ID()}
	all, err := s.contents()
	check(t, err)
	s.held = tally(all)
	return s
}

func (s *site) checkUnchanged() error {
	all, err := s.contents()
	if now := tally(all); err == nil && !maps.Equal(now, s.held) {
		err = fmt.Errorf("the project held %v, and now holds %v", s.held, now)
	}
	return err
}

func (s *site) deploy(template string, parameters []string) (err error) {
	args := []string{"-t", template}
	for _, p := range parameters {
		args = append(args, "-P", p)
	}
	env := []string{"HEARTH_STORE=" + filepath.Join(s.t.TempDir(), "store.db")}
	for _, command := range [][]string{
		append([]string{"apply", "-auto-approve"}, args...), append([]string{"plan", "-detailed-exitcode"}, args...), {"destroy", "-auto-approve"},
	} {
		if out, failed := s.run(env, command...); failed != nil && err == nil {
			err = fmt.Errorf("%s: %s", command[0], out[max(0, len(out)-1500):])
		}
	}
	return err
}

// parameters fills in what names something in the cloud, and whatever else has no default.
func (s *site) parameters(template string) (list []string) {
	text, _ := os.ReadFile(template)
	var parsed map[string]any
	// Heat reads some files that this does not; they keep their defaults.
	_ = yaml.Unmarshal(text, &parsed)
	for _, section := range []string{"parameters", "Parameters"} {
		for name, declared := range doc(parsed).Doc(section) {
			p := doc{}
			for key, v := range cloud.AsDoc(declared) {
				p[strings.ToLower(key)] = v
			}
			if v := s.fill(strings.ToLower(name), p); v != "" {
				list = append(list, name+"="+v)
			}
		}
	}
	return list
}

func (s *site) fill(name string, p doc) string {
	allowed := p.Texts("allowedvalues")
	for _, constraint := range p.Docs("constraints") {
		name += " " + constraint.Text("custom_constraint")
		allowed = append(allowed, constraint.Texts("allowed_values")...)
	}
	typ := strings.ToLower(p.Text("type"))
	given := func(output string) string { return s.given.Doc(output).Text("value") }
	for _, guess := range []struct {
		pattern, v string
		always     bool
	}{
		{`cidr|mask|prefix|range`, "10.77.0.0/24", false},
		{`(^|_)(ip|addr|address|gateway|dns|nameservers?)(_\d|$| )`, "10.77.0.10", false},
		{`pub(lic)?_?key|ssh_keys`, given("public_key"), false},
		{`image`, "dummy", true},
		{`flavou?r|instance_?type`, "m1.small", true},
		{`key_?(name|pair)|^(ssh_)?key( |$)`, given("key"), true},
		{`availability_?zone|^az( |$)`, "nova", true},
		{`sec(urity)?_?group`, "default", false},
		{`subnet`, given("subnet"), true},
		{`(public|ext|external|floating).*(net|pool)`, given("public"), true},
		{`net(work)?(_?id|_name)?( |$)`, given("network"), true},
	} {
		if matched, _ := regexp.MatchString(guess.pattern, name); matched && typ != "number" && typ != "boolean" && typ != "json" {
			if p.Has("default") && !guess.always {
				return ""
			} else if len(allowed) == 0 || slices.Contains(allowed, guess.v) {
				return guess.v
			}
		}
	}
	switch {
	case p.Has("default"):
		return ""
	case len(allowed) > 0:
		return allowed[0]
	default:
		return cmp.Or(map[string]string{"number": "1", "boolean": "false", "json": "{}"}[typ], "Example1")
	}
}
