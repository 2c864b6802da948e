package acceptance

import (
	"encoding/json"
	"time"

	"github.com/hashicorp/hcl/v2"

	"hearth/internal/state"
)

// Status is the outcome of a run, or the worst among several.
type Status uint8

// The statuses, from best to worst. A run that fails did what it was told, and
// the result was wrong; after an error, the rest of its file is skipped.
const (
	Skip Status = iota
	Pass
	Fail
	Error
)

func (s Status) String() string { return [...]string{"skip", "pass", "fail", "error"}[s] }

// RunResult is the outcome of one run block.
type RunResult struct {
	Name        string
	PlanOnly    bool
	Status      Status
	Diagnostics hcl.Diagnostics
	Started     time.Time
	Elapsed     time.Duration
	// Text and JSON show the plan or the state, with Options.Verbose.
	Text string
	JSON json.RawMessage
}

// note adds diagnostics. An error among them makes the status at least severity.
func (r *RunResult) note(severity Status, diags hcl.Diagnostics) (ok bool) {
	r.Diagnostics = append(r.Diagnostics, diags...)
	if diags.HasErrors() {
		r.Status = max(r.Status, severity)
	}
	return !diags.HasErrors()
}

// FileResult is the outcome of one test file.
type FileResult struct {
	Name string
	Runs []*RunResult
	// Diagnostics are those of the clean-up.
	Diagnostics hcl.Diagnostics
	// Leftovers are the objects that could not be destroyed.
	Leftovers []state.Key
	// Kept is the directory that holds their state, if it was kept.
	Kept string
}

// Status returns the worst status of the file's runs and its clean-up.
func (f *FileResult) Status() Status {
	if f.Diagnostics.HasErrors() || len(f.Leftovers) > 0 {
		return Error
	}
	if len(f.Runs) == 0 {
		return Pass
	}
	worst := Skip
	for _, run := range f.Runs {
		worst = max(worst, run.Status)
	}
	return worst
}
