// Package postgres connects to PostgreSQL for the stack store and the pg backend.
// Nothing that it returns, errors included, shows a password.
package postgres

import (
	"database/sql"
	"errors"
	"net"
	"net/url"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// Open returns a pool for a URL or a libpq connection string, which the PG*
// variables complete, and a name for the database. It does not connect yet.
func Open(connection string) (db *sql.DB, name string, err error) {
	config, err := pgx.ParseConfig(connection)
	if err != nil {
		// The parser's message quotes its input, and can only guess where the password is.
		return nil, "", errors.New("the PostgreSQL connection string is not valid, or names a file that cannot be read; special characters in a URL must be percent-encoded")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 30 * time.Second
	}
	address := url.URL{Scheme: "postgres", Host: net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port))), Path: "/" + config.Database}
	return stdlib.OpenDB(*config), address.String(), nil
}
