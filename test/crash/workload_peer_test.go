//go:build unix && peer

package crash_test

import (
	"fmt"
	"syscall"
	"testing"

	"hearth/internal/state/statetest"
	"hearth/test/store/servers"
)

func TestMain(m *testing.M) {
	waiting := func(w *workload) *workload {
		w.lockFlags = []string{"-lock-timeout=1m"}
		return w
	}
	workloads["heat-postgres"] = func(t testing.TB) *workload { return waiting(heatWorkload(t, servers.Postgres(t))) }
	workloads["terraform-pg"] = func(t testing.TB) *workload {
		return waiting(terraformWorkload(t, "pg", fmt.Sprintf("conn_str = %q", servers.Postgres(t))))
	}
	workloads["terraform-s3"] = func(t testing.TB) *workload {
		settings, table := servers.S3(t)
		w := terraformWorkload(t, "s3", settings+fmt.Sprintf("use_lockfile = true\ndynamodb_table = %q", table))
		w.lockRemains = true
		return w
	}
	defer servers.Stop()
	m.Run()
}

func TestAPausedRunLosesItsLockAndWritesNothing(t *testing.T) {
	settings := fmt.Sprintf("conn_str = %q", servers.Postgres(t))
	paused, r := atGate(t, "pg", settings)
	statetest.Check(t, r.Process.Signal(syscall.SIGSTOP))

	other := terraformProject(t, "pg", settings, `resource "terraform_data" "other" {}`)
	other.converge("-lock-timeout=1m")

	paused.write("open", "")
	statetest.Check(t, r.Process.Signal(syscall.SIGCONT))
	statetest.Refused(t, r.finish(), "no longer holds the lock")
	other.expect("other")
}
