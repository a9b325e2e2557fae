// Package examples holds a small shop's definitions and made-up data.
package examples

import "embed"

// Files are the definitions and the CSV files that they work on.
//
//go:embed sluice.yaml customers.csv orders.csv more-orders.csv
var Files embed.FS
