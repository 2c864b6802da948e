// Package report writes the results of a test suite as text, as Terraform's streamed JSON, and as JUnit XML.
package report

import (
	"fmt"

	"hearth/internal/acceptance"
	"hearth/internal/acceptance/testfile"
)

// Reporter shows a suite as it runs.
type Reporter interface {
	Start(files []*testfile.File)
	File(*acceptance.FileResult)
	End(Summary)
}

// Summary totals the results of a suite.
type Summary struct {
	// Status is the worst among the files.
	Status acceptance.Status
	runs   [acceptance.Error + 1]int
}

// Summarise totals files. Runs that were only skipped do not make a success.
func Summarise(files []*acceptance.FileResult) Summary {
	s := Summary{Status: acceptance.Pass}
	for _, f := range files {
		s.Status = max(s.Status, f.Status())
		for _, run := range f.Runs {
			s.runs[run.Status]++
		}
	}
	if s.runs[acceptance.Skip] > 0 {
		s.Status = max(s.Status, acceptance.Fail)
	}
	return s
}

// line returns the last line of a report, in two parts.
func (s Summary) line() (verdict, counts string) {
	verdict = "Success!"
	if s.Status > acceptance.Pass {
		verdict = "Failure!"
	}
	counts = fmt.Sprintf(" %d passed, %d failed", s.runs[acceptance.Pass], s.runs[acceptance.Fail]+s.runs[acceptance.Error])
	if skipped := s.runs[acceptance.Skip]; skipped > 0 {
		counts += fmt.Sprintf(", %d skipped", skipped)
	}
	return verdict, counts + "."
}

// word is how a status reads in a line of progress, where an error is a failure too.
func word(s acceptance.Status) string { return min(s, acceptance.Fail).String() }

// advice says where a file's leftovers are recorded, and what to do about them.
func advice(f *acceptance.FileResult) string {
	return fmt.Sprintf(`The state is kept in %s. Once the cause is mended, "hearth test -cleanup" finishes the job.`, f.Kept)
}
