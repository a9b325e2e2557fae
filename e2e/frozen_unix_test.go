//go:build unix

package e2e

import (
	"fmt"
	"syscall"
	"testing"
)

// With only two, the one that runs has nobody to tell of its commits.
func TestProcessThatWakesFromAFreezeCatchesUpUnasked(t *testing.T) {
	t.Parallel()
	const datasets = 8
	f := newFleet(t)
	a, b := f.add(), f.add()
	f.awaitProcesses(a, b)
	for i := range datasets {
		a.apply(fmt.Sprintf("datasets: {d%d: {}}", i))
		a.upload(fmt.Sprint("d", i), "a.csv", "id\n1\n")
	}
	check(t, b.Signal(syscall.SIGSTOP))
	f.awaitProcesses(a)
	for i := range datasets {
		a.upload(fmt.Sprint("d", i), "b.csv", "id\n2\n3\n")
	}
	check(t, b.Signal(syscall.SIGCONT))
	eventually(t, func() string {
		tables, err := b.Tables(t.Context()) // the list, unlike one table, is not read from the store
		check(t, err)
		var rows int64
		for _, table := range tables {
			rows += table.Rows
		}
		return unless(rows == 3*datasets, "it knows of %d rows", rows)
	})
}
