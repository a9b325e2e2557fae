package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"sluice/internal/testserver"
)

func TestFullDiskLosesNothingAndNeedsNoRestart(t *testing.T) {
	t.Parallel()
	disk := t.TempDir()
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=96m"); err != nil {
		t.Skipf("a small disk takes the right to mount one: %v", err)
	}
	t.Cleanup(func() { check(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
	s := start(t, testserver.Options{Dir: filepath.Join(disk, "data")})
	s.apply("datasets: {d: {webhook: {}}}\nviews: {v: {from: d, steps: [{select: [id]}]}}")
	hook, accepted, sent := s.hook("d"), []int{}, 0
	offer := func() int {
		sent++
		answer := s.do(http.MethodPost, hook, fmt.Sprintf(`{"id":%d,"pad":%q}`, sent, strings.Repeat("x", 1000)))
		if answer.Status == http.StatusAccepted {
			accepted = append(accepted, sent)
		}
		return answer.Status
	}
	for range 50 {
		equal(t, "with room", offer(), http.StatusAccepted)
	}

	ballast := filepath.Join(disk, "ballast")
	equal(t, "the disk is full", os.WriteFile(ballast, make([]byte, 96<<20), 0o600) != nil, true)
	status := offer()
	for status == http.StatusAccepted && sent < 1000 {
		status = offer()
	}
	equal(t, "with no room", status, http.StatusServiceUnavailable)
	equal(t, "an upload", s.send("d", "name=a.csv", "id\n-1\n").Status, http.StatusServiceUnavailable)
	s.awaitReadiness("", http.StatusServiceUnavailable)
	s.rows("d")

	check(t, os.Remove(ballast))
	s.awaitReadiness("", http.StatusOK)
	equal(t, "with room again", offer(), http.StatusAccepted)
	s.wait()
	landed := s.ids("v")
	equal(t, "ids that landed twice", len(landed)-len(slices.Compact(slices.Sorted(slices.Values(landed)))), 0)
	equal(t, "the accepted ids", slices.DeleteFunc(landed, func(id int) bool { return !slices.Contains(accepted, id) }), accepted)
	s.verifyViews()
}
