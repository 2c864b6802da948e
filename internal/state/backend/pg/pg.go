// Package pg keeps state in a PostgreSQL table, one row for each workspace.
//
// As in the peers, a workspace's lock is the advisory lock on its row's ID, and
// one more lock covers every workspace that has no row yet.
package pg

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/fnv"

	"github.com/jackc/pgx/v5"
	"github.com/zclconf/go-cty/cty"

	"hearth/internal/state/backend/driver"
	"hearth/internal/state/lock"
	"hearth/internal/state/postgres"
)

// Kind describes the backend.
func Kind() driver.Kind {
	settings := driver.Typed(nil, cty.String, "conn_str", "schema_name", "table_name", "index_name")
	return driver.Kind{
		Settings: driver.Typed(settings, cty.Bool, "skip_schema_creation", "skip_table_creation", "skip_index_creation"),
		Open:     open,
	}
}

type backend struct {
	db          *sql.DB
	name, table string
	// creationLocks are Terraform's and OpenTofu's, which differ.
	creationLocks [2]int64
}

func open(ctx context.Context, _ string, s driver.Settings) (driver.Driver, error) {
	db, name, err := postgres.Open(s.String("conn_str", "PG_CONN_STR"))
	if err != nil {
		return nil, err
	}
	schema := cmp.Or(s.String("schema_name", "PG_SCHEMA_NAME"), "terraform_remote_state")
	table := cmp.Or(s.String("table_name", "PG_TABLE_NAME"), "states")
	sum := fnv.New32()
	fmt.Fprint(sum, schema, "\x00", table)
	b := &backend{db, name + "/" + schema + "." + table, pgx.Identifier{schema, table}.Sanitize(), [2]int64{-1, -int64(sum.Sum32())}}
	if err := b.create(ctx, schema, s); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return b, nil
}

// create makes only what is missing, so that a role with no right to create can use the rest.
func (b *backend) create(ctx context.Context, schema string, s driver.Settings) error {
	var hasSchema, hasTable bool
	schema = pgx.Identifier{schema}.Sanitize()
	err := b.db.QueryRowContext(ctx, `SELECT to_regnamespace($1) IS NOT NULL, to_regclass($2) IS NOT NULL`, schema, b.table).Scan(&hasSchema, &hasTable)
	if err != nil || hasTable {
		return err
	}
	// Statements sent together are one transaction, and its lock keeps two first runs apart.
	statements := `SELECT pg_advisory_xact_lock(hashtext('hearth: create a table of states'), 0);`
	if !hasSchema && !s.Bool("skip_schema_creation", "PG_SKIP_SCHEMA_CREATION") {
		statements += `CREATE SCHEMA IF NOT EXISTS ` + schema + `;`
	}
	if !s.Bool("skip_table_creation", "PG_SKIP_TABLE_CREATION") {
		statements += `CREATE SEQUENCE IF NOT EXISTS public.global_states_id_seq AS bigint;
			CREATE TABLE IF NOT EXISTS ` + b.table + ` (
				id bigint NOT NULL DEFAULT nextval('public.global_states_id_seq') PRIMARY KEY, name text UNIQUE, data text);`
	}
	if !s.Bool("skip_index_creation", "PG_SKIP_INDEX_CREATION") {
		index := pgx.Identifier{cmp.Or(s.String("index_name", "PG_INDEX_NAME"), "states_by_name")}
		statements += `CREATE UNIQUE INDEX IF NOT EXISTS ` + index.Sanitize() + ` ON ` + b.table + ` (name);`
	}
	_, err = b.db.ExecContext(ctx, statements)
	return err
}

func (b *backend) Slot(workspace string) (driver.Slot, error) {
	return &row{backend: b, workspace: workspace}, nil
}

func (b *backend) Workspaces(ctx context.Context) (names []string, _ error) {
	rows, err := b.db.QueryContext(ctx, `SELECT name FROM `+b.table)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var name string
		if err := rows.Scan(&name); err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, rows.Err()
}

func (b *backend) Close() error { return b.db.Close() }

type row struct {
	*backend
	workspace string
	holder    *postgres.Holder
	creating  bool // the creation locks stand in for the row's
}

func (r *row) String() string { return r.name + "/" + r.workspace }

func (r *row) Get(ctx context.Context) (data []byte, _ error) {
	err := r.db.QueryRowContext(ctx, `SELECT data FROM `+r.table+` WHERE name = $1`, r.workspace).Scan(&data)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return data, err
}

func (r *row) Put(ctx context.Context, data []byte) error {
	put := `INSERT INTO ` + r.table + ` (name, data) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET data = $2`
	if !r.creating {
		return r.exec(ctx, put, r.workspace, string(data))
	}
	// The new row is locked before anyone can see it, and other workspaces need wait no longer.
	if err := r.exec(ctx, put+` RETURNING pg_advisory_lock(id)`, r.workspace, string(data)); err != nil {
		return err
	}
	r.creating = false
	return r.exec(ctx, `SELECT pg_advisory_unlock($1), pg_advisory_unlock($2)`, r.creationLocks[0], r.creationLocks[1])
}

func (r *row) Delete(ctx context.Context) error {
	return r.exec(ctx, `DELETE FROM `+r.table+` WHERE name = $1`, r.workspace)
}

func (r *row) exec(ctx context.Context, query string, args ...any) error {
	if r.holder == nil {
		_, err := r.db.ExecContext(ctx, query, args...)
		return err
	}
	return r.holder.Do(func(conn *sql.Conn) error {
		_, err := conn.ExecContext(ctx, query, args...)
		return err
	})
}

func (r *row) Lock(ctx context.Context, info lock.Info) error {
	for {
		id, err := r.id(ctx)
		if err != nil {
			return err
		}
		holder, err := postgres.NewHolder(ctx, r.db, info)
		if err != nil {
			return err
		}
		var after sql.NullInt64
		if err = r.take(ctx, holder, id); err == nil {
			after, err = r.id(ctx)
		}
		if err == nil && after == id {
			r.holder, r.creating = holder, !id.Valid
			return nil
		}
		if holder.Release(); err != nil {
			return err
		}
		// The row came or went meanwhile, so that was the wrong lock.
	}
}

func (r *row) id(ctx context.Context) (id sql.NullInt64, _ error) {
	err := r.db.QueryRowContext(ctx, `SELECT max(id) FROM `+r.table+` WHERE name = $1`, r.workspace).Scan(&id)
	return id, err
}

func (r *row) take(ctx context.Context, holder *postgres.Holder, id sql.NullInt64) error {
	if !id.Valid {
		return cmp.Or(holder.Take(ctx, r.creationLocks[0]), holder.Take(ctx, r.creationLocks[1]))
	}
	// A peer in its first run has written the row, and still holds only its creation lock.
	return cmp.Or(holder.Take(ctx, id.Int64), holder.CheckFree(ctx, r.creationLocks[0]), holder.CheckFree(ctx, r.creationLocks[1]))
}

func (r *row) Unlock(context.Context, string) error {
	if r.holder == nil {
		return driver.ErrNothingToUnlock
	}
	r.holder.Release()
	r.holder = nil
	return nil
}
