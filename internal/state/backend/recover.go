package backend

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hearth/internal/state"
	"hearth/internal/state/backend/driver"
	"hearth/internal/state/durable"
	"hearth/internal/state/journal"
	"hearth/internal/state/tfstate"
)

// snapshot is a state as a backend has it.
type snapshot struct {
	state  *state.State
	digest []byte
}

func digest(data []byte) []byte {
	sum := sha256.Sum256(data)
	return sum[:]
}

func fetch(ctx context.Context, slot driver.Slot) (stored snapshot, _ error) {
	data, err := slot.Get(ctx)
	if err == nil {
		stored.digest = digest(data)
		stored.state, err = tfstate.Decode(data)
	}
	if err != nil {
		return stored, fmt.Errorf("read the state in %s: %w", slot, err)
	}
	return stored, nil
}

// isBaseOf reports whether the journal's run started from s, or stored it. Lineage and
// serial could not tell: someone else's write takes the very serial that the run would have.
func (s snapshot) isBaseOf(contents journal.Contents) bool {
	named := func(digest []byte) bool {
		return slices.ContainsFunc(contents.Bases, func(base []byte) bool { return bytes.Equal(base, digest) })
	}
	if len(contents.Batches) == 0 || named(s.digest) {
		return true
	}
	asSent, err := tfstate.Encode(s.state) // an http server may hand back the same JSON laid out anew
	return err == nil && named(digest(asSent))
}

// recover stores what a crashed run left in its journal, and removes the journal.
func (s *Session) recover(stored snapshot) (snapshot, error) {
	file, contents, err := journal.Recover(s.journalPath)
	if err != nil {
		return stored, fmt.Errorf("the journal %s: %w", s.journalPath, err)
	}
	recovered, err := journal.Replay(stored.state, contents.Batches)
	switch {
	case err != nil:
		err = fmt.Errorf("the journal %s: %w", s.journalPath, err)
	case recovered == stored.state:
	case stored.isBaseOf(contents):
		stored, err = s.store(recovered, file)
	default:
		err = s.conflict(stored.state, recovered)
	}
	if err != nil {
		return stored, errors.Join(err, file.Close())
	}
	return stored, file.Remove()
}

// conflict explains a journal that someone else's write has overtaken, and touches neither.
func (s *Session) conflict(stored, merged *state.State) error {
	var differences []string
	for _, r := range journal.Diff(stored, merged) {
		switch {
		case r.Put != nil && stored.Objects[r.Put.Key] == nil:
			differences = append(differences, r.Put.String()+" was created")
		case r.Put != nil:
			differences = append(differences, r.Put.String()+" was recorded with other values")
		case r.Remove != nil:
			differences = append(differences, r.Remove.String()+" was deleted")
		case r.Begin != nil:
			differences = append(differences, fmt.Sprintf("%s is in doubt: its %s had started", r.Begin.Key, r.Begin.Operation))
		}
	}
	slices.Sort(differences)
	const shown = 20
	if more := len(differences) - shown; more > 0 {
		differences = append(differences[:shown], fmt.Sprintf("and %d more", more))
	}
	text := fmt.Sprintf("an interrupted run left the journal %s, but something else has written %s since (now serial %d), so the journal was not replayed. Both are untouched.\n",
		s.journalPath, s.slot, stored.Serial)
	if len(differences) > 0 {
		text += "\nThe state lacks this from the interrupted run:\n  " + strings.Join(differences, "\n  ") + "\n"
	}
	if stored.Lineage != "" {
		merged.Lineage = stored.Lineage
	}
	mergedPath := strings.TrimSuffix(s.journalPath, ".journal") + ".recovered"
	if data, err := tfstate.Encode(merged); err == nil && durable.WriteFile(mergedPath, data) == nil {
		text += fmt.Sprintf("\n%s shows the state with those records added: take IDs from it to import or clean up, or store it with `hearth state push`.", mergedPath)
	}
	return errors.New(text + "\nTo go on, move the journal away.")
}
