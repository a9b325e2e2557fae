//go:build race

package testserver

// Race says that the tests, and so the binary that they build, have the race detector.
const Race = true
