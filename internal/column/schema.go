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
	// Was has the folded names that the column had before, and Mapped the headings that were mapped
	// to it, which views do not see. Each name follows a NUL, so that fields compare with ==.
	Was    string `json:"was,omitempty"`
	Mapped string `json:"mapped,omitempty"`
	// Withheld keeps the column from being found by name, to learn which views would miss it.
	Withheld bool `json:"-"`
}

// FormerNames returns the names in Was and Mapped.
func (f Field) FormerNames() []string { return strings.Split(f.Was+f.Mapped, "\x00")[1:] }

// AllNames returns the folded name, and then the former ones.
func (f Field) AllNames() []string { return append([]string{Fold(f.Name)}, f.FormerNames()...) }

// AlsoCalled returns the field with one more heading mapped to it.
func (f Field) AlsoCalled(heading string) Field {
	if heading = Fold(heading); !slices.Contains(f.AllNames(), heading) {
		f.Mapped += "\x00" + heading
	}
	return f
}

// NotCalled returns the field without a heading mapped to it.
func (f Field) NotCalled(heading string) Field {
	f.Mapped = strike(f.Mapped, Fold(heading))
	return f
}

// Formerly returns the field with more names in Was.
func (f Field) Formerly(names ...string) Field {
	for _, name := range names {
		if f = f.NotCalled(name); !slices.Contains(f.AllNames(), Fold(name)) {
			f.Was += "\x00" + Fold(name)
		}
	}
	return f
}

// Forget returns the field without one of its former names.
func (f Field) Forget(name string) Field {
	f.Was = strike(f.Was, Fold(name))
	return f.NotCalled(name)
}

// Renamed returns the field under a new name, with the old one in Was.
func (f Field) Renamed(name string) Field {
	old := f.Name
	f.Name = name
	return f.Forget(name).Formerly(old)
}

func strike(list, name string) string {
	return strings.TrimSuffix(strings.Replace(list+"\x00", "\x00"+name+"\x00", "\x00", 1), "\x00")
}

// Schema is a table's columns, in order. No two names fold to the same.
type Schema []Field

// Fold returns the form in which names are matched: without case or outer spaces.
func Fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// Find returns the position of the column that has that name, else of one that had it, else -1.
func (s Schema) Find(name string) int {
	if at := s.Named(name); at >= 0 {
		return at
	}
	name = Fold(name)
	return slices.IndexFunc(s, func(f Field) bool {
		return f.Was+f.Mapped != "" && !f.Withheld && slices.Contains(f.FormerNames(), name)
	})
}

// Named is Find without former names.
func (s Schema) Named(name string) int {
	name = Fold(name)
	return slices.IndexFunc(s, func(f Field) bool { return Fold(f.Name) == name && !f.Withheld })
}

// Match returns the position in other of each column's counterpart, or -1. Columns pair up by their
// names first, and those that are left by any name that both have had.
func (s Schema) Match(other Schema) []int {
	matches, taken := make([]int, len(s)), make([]bool, len(other))
	known := other.Positions()
	for i, f := range s {
		at, ok := known[Fold(f.Name)]
		if matches[i] = -1; ok {
			matches[i], taken[at] = at, true
		}
	}
	for at, f := range other {
		for _, name := range f.FormerNames() {
			if _, ok := known[name]; !ok {
				known[name] = at
			}
		}
	}
	for i, f := range s {
		if matches[i] >= 0 {
			continue
		}
		for _, name := range f.AllNames() {
			if at, ok := known[name]; ok && !taken[at] {
				matches[i], taken[at] = at, true
				break
			}
		}
	}
	return matches
}

// Unmapped returns the columns without the headings that were mapped to them.
func (s Schema) Unmapped() Schema {
	s = slices.Clone(s)
	for i := range s {
		s[i].Mapped = ""
	}
	return s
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
