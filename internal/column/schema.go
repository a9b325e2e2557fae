package column

import (
	"slices"
	"strings"
)

// Reserved starts the names of the columns that Sluice keeps for itself.
const Reserved = "_sluice"

// Field is a column's name and type.
type Field struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
	// Was has the folded names that the column had before, or that were mapped to it, each after a
	// NUL. It is one string so that fields compare with ==.
	Was string `json:"was,omitempty"`
}

// FormerNames returns the names in Was.
func (f Field) FormerNames() []string { return strings.Split(f.Was, "\x00")[1:] }

// AlsoCalled returns the field with one more name in Was.
func (f Field) AlsoCalled(name string) Field {
	if name = Fold(name); name != Fold(f.Name) && !slices.Contains(f.FormerNames(), name) {
		f.Was += "\x00" + name
	}
	return f
}

// Schema is a table's columns, in order. No two names fold to the same.
type Schema []Field

// Fold returns the form in which names are matched: without case or outer spaces.
func Fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// Find returns the position of the column with that name, or -1.
func (s Schema) Find(name string) int {
	name = Fold(name)
	for i, f := range s {
		if Fold(f.Name) == name {
			return i
		}
	}
	return -1
}

// Positions maps each folded name to its position, for when many are looked up.
func (s Schema) Positions() map[string]int {
	positions := make(map[string]int, len(s))
	for i, f := range s {
		positions[Fold(f.Name)] = i
	}
	return positions
}

// Names returns the columns' names.
func (s Schema) Names() []string {
	names := make([]string, len(s))
	for i, f := range s {
		names[i] = f.Name
	}
	return names
}
