//go:build unix && !linux

package tether

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// watch leaves a shell reading from a pipe, which the kernel closes when this process ends.
func watch(child *os.Process) (unwatch func(), err error) {
	shell := exec.Command("/bin/sh", "-c", `read -r _ || kill -s KILL -- "-$0"`, strconv.Itoa(child.Pid))
	shell.SysProcAttr = attributes()
	pipe, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := shell.Start(); err != nil {
		return nil, err
	}
	return func() {
		_, _ = pipe.Write([]byte("\n"))
		_ = shell.Wait()
	}, nil
}
