//go:build cloud && soak

package cloud_test

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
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
