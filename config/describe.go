package config

import "strings"

// Flatten lists nested settings after their parents, under dotted names.
func Flatten(settings []Setting) (flat []Setting) {
	for _, s := range settings {
		flat = append(flat, s)
		for _, inner := range Flatten(s.Settings) {
			inner.Name = s.Name + "." + inner.Name
			flat = append(flat, inner)
		}
	}
	return flat
}

// Explain returns the description with what else there is to know of the setting.
func (s Setting) Explain() string {
	var notes []string
	if s.Required {
		notes = append(notes, "required")
	}
	if s.Choices != nil {
		notes = append(notes, "one of "+strings.Join(s.Choices, ", "))
	}
	if s.Default != "" {
		notes = append(notes, "by default "+s.Default)
	}
	if notes == nil {
		return s.Description
	}
	return s.Description + " (" + strings.Join(notes, "; ") + ")"
}
