package diag

import (
	"fmt"
	"iter"
	"strings"

	"github.com/agext/levenshtein"
)

// Suggest returns ` Did you mean "name"?` for the candidate nearest to given,
// or "" if none is near enough to be a slip of the fingers.
func Suggest(given string, candidates iter.Seq[string]) string {
	best, least := "", min(len(given)/3+1, 3)+1
	for name := range candidates {
		distance := levenshtein.Distance(strings.ToLower(given), strings.ToLower(name), nil)
		if name != given && (distance < least || distance == least && best != "" && name < best) {
			best, least = name, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" Did you mean %q?", best)
}
