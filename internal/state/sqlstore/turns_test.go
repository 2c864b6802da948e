package sqlstore

import (
	"database/sql"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
)

func TestWritersShareACommit(t *testing.T) {
	s, err := Open(t.Context(), filepath.Join(t.TempDir(), "store.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if _, err := s.db.Exec(`CREATE TABLE numbers (n INTEGER)`); err != nil {
		t.Fatal(err)
	}
	stored := func() []int {
		numbers, err := collect(t.Context(), s.db, func(rows *sql.Rows, n *int) error { return rows.Scan(n) }, `SELECT n FROM numbers ORDER BY n`)
		if err != nil {
			t.Error(err)
		}
		return numbers
	}

	// Each writer stores its number, and the odd ones then fail. The first waits until the rest are queued.
	const writers = 9
	errOdd := errors.New("odd")
	var all sync.WaitGroup
	var transactions []*sql.Tx
	var write func(n int)
	write = func(n int) {
		err := s.turns.take(s.db, func(tx *sql.Tx) error {
			for other := 1; n == 0 && other < writers; other++ {
				all.Go(func() { write(other) })
			}
			for n == 0 && s.turns.queued.Load() < writers-1 {
				runtime.Gosched()
			}
			transactions = append(transactions, tx)
			if _, err := tx.Exec(`INSERT INTO numbers VALUES ($1)`, n); err != nil || n%2 == 0 {
				return err
			}
			return errOdd
		})
		if odd := n%2 == 1; odd != errors.Is(err, errOdd) || odd == slices.Contains(stored(), n) {
			t.Errorf("writer %d got %v, and then saw %v", n, err, stored())
		}
	}
	write(0)
	all.Wait()
	if n := len(slices.Compact(transactions)); n != 1 || !slices.Equal(stored(), []int{0, 2, 4, 6, 8}) {
		t.Errorf("%d transactions stored %v", n, stored())
	}
}
