//go:build cloud

package cloud_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hearth/internal/scripttest"
)

func web(t *testing.T, verb ...string) []string {
	return append(verb, "-t", filepath.Join(scripttest.Root(t), "tools/bench/hot/web.yaml"), "-P", "count=1")
}

// checkWeb requires one web tier in the project, no more and no less, and nothing left to do.
func (w *workspace) checkWeb() {
	w.t.Helper()
	w.must(nil, web(w.t, "plan", "-detailed-exitcode")...)
	all, err := w.contents()
	check(w.t, err)
	want := map[string]int{
		"networks": 1, "subnets": 1, "routers": 1, "security_groups": 1, "keypairs": 1, "servers": 1, "volumes": 1, "floatingips": 1,
		"ports": 2, // the server's and the router's
	}
	if diff := cmp.Diff(want, tally(all)); diff != "" {
		w.t.Fatalf("the project's objects (-want +got):\n%s", diff)
	}
	if n := len(all["volumes"][0].List("attachments")); n != 1 {
		w.t.Fatalf("the volume has %d attachments", n)
	}
	if n := len(all["security_groups"][0].List("security_group_rules")); n != 5 {
		w.t.Fatalf("the security group has %d rules", n)
	}
}

// Every change takes effect and loses its first reply, and the run still ends well.
func TestLostReplies(t *testing.T) {
	t.Parallel()
	w, seen := newWorkspace(t), map[string]bool{}
	losses := []fault{afterwards(reset), afterwards(refuse(http.StatusBadGateway)), afterwards(refuse(http.StatusServiceUnavailable))}
	env := faulty(t, func(r *http.Request) fault {
		if key := r.Method + r.URL.Path; isChange(r) && !seen[key] {
			seen[key] = true
			return losses[len(seen)%len(losses)]
		}
		return nil
	})
	w.must(env, web(t, "apply", "-auto-approve")...)
	w.checkWeb()

	// A read that fails, even with a proxy's 404, is never taken for a deleted object.
	for _, status := range []int{http.StatusNotFound, http.StatusForbidden, http.StatusOK} {
		out, err := w.run(faulty(t, func(r *http.Request) fault {
			if strings.Contains(r.URL.Path, "/floatingips") {
				return refuse(status)
			}
			return nil
		}), web(t, "plan")...)
		if err == nil || !strings.Contains(out, "Cannot read OS::Neutron::FloatingIP") || strings.Contains(out, "will be created") {
			t.Errorf("with reads answered by %d, the plan was:\n%s", status, out)
		}
	}
	w.must(env, "destroy", "-auto-approve")
	check(t, w.checkEmpty())
}

// The binary is killed at a request that changes something: before the cloud
// gets it, while the cloud works on it, or when the answer is on its way.
func TestKills(t *testing.T) {
	t.Parallel()
	const changes = 11 // that web.yaml makes with one member, at least, either way
	for seed := range count(t, "HEARTH_CLOUD_KILLS", 2) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w, victim := newWorkspace(t), web(t, "apply", "-auto-approve")
			if seed%5 == 4 {
				w.must(nil, victim...)
				victim = []string{"destroy", "-auto-approve"}
			}
			w.kill(changes-seed*4%changes, seed%3, victim)
			w.must(nil, web(t, "apply", "-auto-approve")...)
			w.checkWeb()
			w.must(nil, "destroy", "-auto-approve")
			check(t, w.checkEmpty())
		})
	}
}

// kill runs a command, and kills it at its nth change.
func (w *workspace) kill(n, moment int, args []string) {
	var running atomic.Pointer[exec.Cmd]
	var kill fault = func(out http.ResponseWriter, r *http.Request, forward func() *httptest.ResponseRecorder) {
		w.t.Logf("killed at %s %s, moment %d", r.Method, r.URL.Path, moment)
		_ = running.Load().Process.Kill()
		if moment == 0 {
			forward()
		}
		reset(out, r, forward)
	}
	if moment == 1 {
		kill = afterwards(kill)
	}
	cmd := w.command(faulty(w.t, func(r *http.Request) fault {
		if isChange(r) {
			if n--; n == 0 {
				return kill
			}
		}
		return nil
	}), args...)
	check(w.t, cmd.Start())
	running.Store(cmd)
	if err := cmd.Wait(); cmd.ProcessState.Exited() {
		w.t.Fatalf("hearth ended before it could be killed: %v", err)
	}
}
