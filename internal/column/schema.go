package column

import "strings"

// Reserved starts the names of the columns that Sluice keeps for itself.
const Reserved = "_sluice"

// Field is a column's name and type.
type Field struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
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
