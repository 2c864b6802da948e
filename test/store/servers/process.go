//go:build peer

package servers

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"io"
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

// serve starts a server on a free port, and waits until it prints ready. Someone
// else may take the port first, so one that exits is started again on another.
func serve(command func(port string) *exec.Cmd, ready string) (port string, err error) {
	for range 5 {
		if port, err = freePort(); err == nil {
			err = start(command(port), ready)
		}
		if err == nil {
			break
		}
	}
	return port, err
}

func start(server *exec.Cmd, ready string) error {
	output, err := server.StderrPipe()
	if err != nil {
		return err
	}
	if err := server.Start(); err != nil {
		return err
	}
	defer time.AfterFunc(2*time.Minute, func() { _ = server.Process.Kill() }).Stop()
	var log strings.Builder
	for lines := bufio.NewScanner(output); lines.Scan(); log.WriteString(lines.Text() + "\n") {
		if strings.Contains(lines.Text(), ready) {
			go io.Copy(io.Discard, output) //nolint:errcheck // It ends with the server.
			atStop(func() {
				_ = server.Process.Signal(syscall.SIGINT)
				_ = server.Wait()
			})
			return nil
		}
	}
	return fmt.Errorf("%s ended with %w:\n%s", server, server.Wait(), &log)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func uniqueName() string { return "t" + strings.ToLower(rand.Text()) }
