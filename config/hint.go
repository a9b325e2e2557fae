package config

import (
	"fmt"
	"strings"
)

const (
	maxEdits  = 3
	maxListed = 12
	// maxCompared bounds the quadratic part of distance.
	maxCompared = 64
)

// Nearest returns the valid name that name is most likely a misspelling of, or "" if none is close.
func Nearest(name string, valid []string) string {
	want := []rune(fold(name))
	// Any two single letters are one edit apart, so they must match outright.
	allowed := min(maxEdits, max(1, len(want)/3), max(0, len(want)-1))
	nearest, least := "", allowed+1
	for _, candidate := range valid {
		if d := distance(want, []rune(fold(candidate))); d < least {
			nearest, least = candidate, d
		}
	}
	return nearest
}

// Hint ends a message about an unknown name with the nearest valid name, or else with the valid names.
func Hint(name string, valid []string) string {
	if len(valid) == 0 {
		return ""
	}
	if nearest := Nearest(name, valid); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", clip(nearest))
	}
	listed := make([]string, min(len(valid), maxListed))
	for i := range listed {
		listed[i] = clip(valid[i])
	}
	hint := "; expected one of " + strings.Join(listed, ", ")
	if more := len(valid) - len(listed); more > 0 {
		hint += fmt.Sprintf(" and %d more", more)
	}
	return hint
}

// fold gives the form in which column names are matched.
func fold(name string) string {
	return strings.ToLower(strings.TrimSpace(name))
}

// distance counts the insertions, deletions, changes and swaps that turn a into b.
// Beyond maxEdits the count is not exact.
func distance(a, b []rune) int {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	if len(a) < len(b) {
		a, b = b, a
	}
	if len(a)-len(b) > maxEdits || len(a) > maxCompared {
		return maxEdits + 1
	}
	var before, last, row [maxCompared + 1]int
	for j := range len(b) + 1 {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		before, last = last, row
		row[0] = i
		for j := 1; j <= len(b); j++ {
			change := last[j-1]
			if a[i-1] != b[j-1] {
				change++
			}
			row[j] = min(change, last[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], before[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
