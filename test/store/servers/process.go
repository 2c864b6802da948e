//go:build peer

package servers

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// running has the servers that the tests of one package share.
var running struct {
	sync.Mutex
	stops []func()
}

// Stop ends the shared servers. TestMain calls it last.
func Stop() {
	running.Lock()
	defer running.Unlock()
	for _, stop := range slices.Backward(running.stops) {
		stop()
	}
}

func atStop(f func()) {
	running.Lock()
	defer running.Unlock()
	running.stops = append(running.stops, f)
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, err
}

// serve starts a server, and waits until ready succeeds.
func serve(server *exec.Cmd, ready func() error) error {
	var log bytes.Buffer
	server.Stdout, server.Stderr = &log, &log
	if err := server.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	go func() {
		_ = server.Wait()
		close(exited)
	}()
	atStop(func() {
		_ = server.Process.Signal(syscall.SIGINT)
		<-exited
	})
	for deadline := time.Now().Add(2 * time.Minute); ; {
		if err := ready(); err == nil || time.Now().After(deadline) {
			return err
		}
		select {
		case <-exited:
			return fmt.Errorf("%s exited:\n%s", server, &log)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func uniqueName() string { return "t" + strings.ToLower(rand.Text()) }
