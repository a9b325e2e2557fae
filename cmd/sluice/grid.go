package main

import (
	"slices"
	"strings"
)

// grid aligns cells, which are already escaped, in columns.
type grid struct {
	rows  [][]string
	right []int // the columns that are aligned to the right
}

func (g *grid) add(cells ...string) { g.rows = append(g.rows, cells) }

func (g *grid) String() string {
	var widths []int
	for _, row := range g.rows {
		for i, text := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], textWidth(text))
		}
	}
	var out strings.Builder
	for _, row := range g.rows {
		padded := make([]string, len(row))
		for i, text := range row {
			padding := strings.Repeat(" ", widths[i]-textWidth(text))
			if slices.Contains(g.right, i) {
				padded[i] = padding + text
			} else {
				padded[i] = text + padding
			}
		}
		out.WriteString(strings.TrimRight(strings.Join(padded, "  "), " ") + "\n")
	}
	return out.String()
}
