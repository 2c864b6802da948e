package server

import (
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"unicode/utf8"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"hearth/internal/server/api"
	"hearth/internal/server/auth"
)

// wrongTokenRate is how many wrong tokens a second one address may send, before it is told to slow down.
const wrongTokenRate = 50

// limiters holds a token bucket for each of the keys that were seen last.
type limiters struct {
	buckets   *lru.Cache[string, *rate.Limiter]
	perSecond int
}

func newLimiters(perSecond int) limiters {
	buckets, _ := lru.New[string, *rate.Limiter](10_000) // it fails only for a size below 1
	return limiters{buckets, perSecond}
}

func (l limiters) of(key string) *rate.Limiter {
	bucket, ok := l.buckets.Get(key)
	if !ok {
		bucket = rate.NewLimiter(rate.Limit(l.perSecond), 2*l.perSecond)
		l.buckets.Add(key, bucket)
	}
	return bucket
}

// newGuard returns what lets through only the requests of known callers, within their rate.
func (s *server) newGuard() func(http.Handler) http.Handler {
	projects, strangers := newLimiters(s.Limits.Rate), newLimiters(wrongTokenRate)
	tooMany := func(w http.ResponseWriter, r *http.Request, what string, limit int) {
		w.Header().Set("Retry-After", "1")
		api.Fail(w, r, api.Fault(http.StatusTooManyRequests, "The limit is %d %s a second.", limit, what))
	}
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			address, _, _ := net.SplitHostPort(r.RemoteAddr)
			token, stranger := r.Header.Get("X-Auth-Token"), strangers.of(address)
			// Behind a proxy all share one address, so those who are known already are not held up.
			if stranger.Tokens() < 1 && !s.Authority.Knows(token) {
				tooMany(w, r, "wrong tokens", wrongTokenRate)
				return
			}
			switch who, err := s.Authority.Identify(r.Context(), token); {
			case errors.Is(err, auth.ErrInvalid):
				stranger.Allow()
				api.Fail(w, r, api.Fault(http.StatusUnauthorized, "The request needs a valid token in X-Auth-Token."))
			case err != nil:
				slog.ErrorContext(r.Context(), "cannot validate a token", "error", err)
				api.Fail(w, r, api.Fault(http.StatusServiceUnavailable, "The token cannot be validated now."))
			case !projects.of(who.Project).Allow():
				tooMany(w, r, "requests", s.Limits.Rate)
			case !isText(r):
				api.Fail(w, r, api.Fault(http.StatusBadRequest, "The URL must be UTF-8 text."))
			default:
				inner := r.WithContext(auth.With(r.Context(), who))
				next.ServeHTTP(w, inner)
				if seen, ok := w.(*observer); ok {
					seen.who, seen.route = who, inner.Pattern
				}
			}
		})
	}
}

// isText keeps from the store what PostgreSQL would refuse.
func isText(r *http.Request) bool {
	all := r.URL.Path
	for _, texts := range r.URL.Query() {
		all += strings.Join(texts, "")
	}
	return utf8.ValidString(all) && !strings.Contains(all, "\x00")
}
