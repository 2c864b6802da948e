package sqlstore

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"fmt"
	"strings"
	"sync"
	"time"

	"hearth/internal/state/lock"
	"hearth/internal/state/postgres"
)

const (
	// The server ends the connection, and so the lock, of a holder that is silent
	// for this long: one that is paused, or whose machine has gone.
	silenceLimit = "20s"
	heartbeat    = 5 * time.Second
)

// postgresName names a PostgreSQL database.
type postgresName string

func openPostgres(url string) (*Store, error) {
	db, name, err := postgres.Open(url)
	return &Store{db: db, dialect: postgresName(name)}, err
}

func (p postgresName) String() string { return string(p) }

func (postgresName) shared() bool { return true }

func (postgresName) version(ctx context.Context, q querier) (int, error) {
	return schemaVersion(ctx, q, `SELECT count(*) FROM pg_tables WHERE tablename = 'hearth_schema' AND schemaname = current_schema()`)
}

func (postgresName) migrating(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, lockKey("schema"))
	return err
}

func lockKey(name string) int64 {
	sum := sha256.Sum256([]byte("hearth " + name))
	return int64(binary.BigEndian.Uint64(sum[:]) >> 1)
}

// lock takes an advisory lock on a connection of its own, whose name describes the holder.
func (postgresName) lock(ctx context.Context, db *sql.DB, name string, holder lock.Info) (hold, error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	h := &connectionHold{conn: conn, key: lockKey(name), released: make(chan struct{})}
	var taken bool
	err = conn.QueryRowContext(ctx, `
		SELECT pg_try_advisory_lock($1) FROM
			set_config('application_name', $2, false) AS described,
			set_config('idle_session_timeout', $3, false) AS idle,
			set_config('idle_in_transaction_session_timeout', $3, false) AS busy`,
		h.key, holder.Operation+" by "+holder.Who, silenceLimit).Scan(&taken)
	if err == nil && !taken {
		err = h.holder(ctx, holder.Path)
	}
	if err != nil {
		postgres.Hangup(conn)
		return nil, err
	}
	go h.beat()
	return h, nil
}

// connectionHold writes through the connection that holds the lock, so no write can outlive it.
type connectionHold struct {
	mu       sync.Mutex
	conn     *sql.Conn
	key      int64
	released chan struct{}
}

func (h *connectionHold) holder(ctx context.Context, path string) error {
	var description string
	err := h.conn.QueryRowContext(ctx, `
		SELECT application_name FROM pg_locks JOIN pg_stat_activity USING (pid)
		WHERE locktype = 'advisory' AND granted AND datname = current_database()
			AND (classid::bigint << 32 | objid::bigint) = $1`, h.key).Scan(&description)
	held := new(lock.HeldError)
	if err == nil {
		held.Holder.Path = path
		held.Holder.Operation, held.Holder.Who, _ = strings.Cut(description, " by ")
	}
	return held
}

func (h *connectionHold) beat() {
	for ticks := time.Tick(heartbeat); ; {
		select {
		case <-h.released:
			return
		case <-ticks:
			h.mu.Lock()
			_ = h.conn.PingContext(context.Background()) // the next write reports a loss
			h.mu.Unlock()
		}
	}
}

func (h *connectionHold) write(f func(writer) error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	err := f(h.conn)
	if err != nil && h.conn.PingContext(context.Background()) != nil {
		return fmt.Errorf("%w, as its connection to the store has ended: %w", lock.ErrLost, err)
	}
	return err
}

func (h *connectionHold) release() error {
	close(h.released)
	h.mu.Lock()
	defer h.mu.Unlock()
	// Hanging up would do, but the server may notice only after the next run has asked.
	_, _ = h.conn.ExecContext(context.Background(), `SELECT pg_advisory_unlock($1)`, h.key)
	postgres.Hangup(h.conn)
	return nil
}
