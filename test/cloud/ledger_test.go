//go:build cloud && soak

package cloud_test

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"testing"
)

const passed = "ok"

// ledger keeps what is known of each template, such as how an engine did on it.
// Each line of its file has a topic, a path and a text, and the last one counts.
type ledger struct {
	t        *testing.T
	file     *os.File
	verdicts sync.Map
}

// openLedger keeps nothing between runs if path is "".
func openLedger(t *testing.T, path string) *ledger {
	file, err := os.OpenFile(cmp.Or(path, os.DevNull), os.O_APPEND|os.O_CREATE|os.O_RDWR, 0o644)
	check(t, err)
	t.Cleanup(func() { check(t, file.Close()) })
	text, err := io.ReadAll(file)
	check(t, err)
	l := &ledger{t: t, file: file}
	for line := range strings.Lines(string(text)) {
		if cut := strings.LastIndex(line, "\t"); cut > 0 {
			l.verdicts.Store(line[:cut], strings.TrimSpace(line[cut:]))
		}
	}
	return l
}

// get returns the last text, or "".
func (l *ledger) get(topic, path string) string {
	found, _ := l.verdicts.Load(topic + "\t" + path)
	verdict, _ := found.(string)
	return verdict
}

func (l *ledger) set(topic, path, text string) {
	l.verdicts.Store(topic+"\t"+path, text)
	if _, err := fmt.Fprintf(l.file, "%s\t%s\t%s\n", topic, path, text); err != nil {
		l.t.Error(err)
	}
}

func (l *ledger) judge(engine, path string, failure error) {
	if failure != nil {
		l.set(engine, path, "FAILED "+strings.Join(strings.Fields(failure.Error()), " "))
	} else {
		l.set(engine, path, passed)
	}
}
