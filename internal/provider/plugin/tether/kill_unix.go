//go:build unix

package tether

import (
	"os"
	"syscall"
)

// Kill ends a tethered child at once, with its own children.
func Kill(child *os.Process) {
	// A child that has been waited for no longer owns its number.
	if child.Signal(syscall.Signal(0)) == nil {
		_ = syscall.Kill(-child.Pid, syscall.SIGKILL)
	}
}
