package tether

import (
	"os"
	"syscall"
)

// A session of its own, and not only a group, so that a child which asks the
// terminal for input gets an error instead of being stopped.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

func watch(*os.Process) (unwatch func(), err error) { return func() {}, nil }
