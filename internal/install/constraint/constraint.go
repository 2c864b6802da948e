// Package constraint reads the version constraints of providers, and spells them
// in the one form that the peers accept in a lock file.
package constraint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
)

// operator values are in the order in which terms on one version are written.
type operator uint8

const (
	above operator = iota
	atLeast
	exactly
	sameMinor // ~> 1.2.3
	sameMajor // ~> 1.2
	atMost
	below
	except
)

type term struct {
	operator operator
	bound    *version.Version
}

// Set is a conjunction of constraints. The empty one allows every release.
type Set []term

// Parse reads constraints, each of which may be several joined by commas.
func Parse(texts ...string) (Set, error) {
	var set Set
	for _, text := range texts {
		for part := range strings.SplitSeq(text, ",") {
			t, err := parseTerm(strings.TrimSpace(part))
			if err != nil {
				return nil, fmt.Errorf("%q is not a version constraint", text)
			}
			set = append(set, t)
		}
	}
	slices.SortFunc(set, compare)
	return slices.CompactFunc(set, func(a, b term) bool { return compare(a, b) == 0 }), nil
}

func compare(a, b term) int {
	return cmp.Or(a.bound.Compare(b.bound), cmp.Compare(a.operator, b.operator))
}

func parseTerm(text string) (t term, err error) {
	number := strings.TrimLeft(text, "<>=!~ \t")
	switch strings.TrimSpace(strings.TrimSuffix(text, number)) {
	case "", "=":
		t.operator = exactly
	case ">":
		t.operator = above
	case ">=":
		t.operator = atLeast
	case "<":
		t.operator = below
	case "<=":
		t.operator = atMost
	case "!=":
		t.operator = except
	case "~>":
		t.operator = sameMajor
		if core, _, _ := strings.Cut(number, "-"); strings.Count(core, ".") >= 2 {
			t.operator = sameMinor
		}
	default:
		return t, fmt.Errorf("unknown operator in %q", text)
	}
	t.bound, err = version.NewVersion(number)
	return t, err
}

// Allows reports whether v meets every constraint. A prerelease must be asked for exactly.
func (s Set) Allows(v *version.Version) bool {
	if v.Prerelease() != "" && !slices.ContainsFunc(s, func(t term) bool { return t.operator == exactly }) {
		return false
	}
	return !slices.ContainsFunc(s, func(t term) bool { return !t.allows(v) })
}

func (t term) allows(v *version.Version) bool {
	switch order := v.Compare(t.bound); t.operator {
	case above:
		return order > 0
	case atLeast:
		return order >= 0
	case sameMinor:
		return order >= 0 && slices.Equal(v.Segments()[:2], t.bound.Segments()[:2])
	case sameMajor:
		return order >= 0 && v.Segments()[0] == t.bound.Segments()[0]
	case atMost:
		return order <= 0
	case below:
		return order < 0
	case except:
		return order != 0
	default:
		return order == 0
	}
}

func (s Set) String() string {
	terms := make([]string, len(s))
	for i, t := range s {
		terms[i] = [...]string{"> ", ">= ", "", "~> ", "~> ", "<= ", "< ", "!= "}[t.operator]
		if t.operator == sameMajor {
			terms[i] += fmt.Sprintf("%d.%d", t.bound.Segments()[0], t.bound.Segments()[1])
		} else {
			terms[i] += t.bound.String()
		}
	}
	return strings.Join(terms, ", ")
}
