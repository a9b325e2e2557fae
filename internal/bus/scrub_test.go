package bus

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestScrubKeepsMessagesAndLeavesNoFiller(t *testing.T) {
	onBoth(t, func(t *testing.T, b *Bus) {
		check(t, b.Scrub(t.Context()))
		if end := must(b.End(t.Context()))(t); end.Seq != 0 {
			t.Fatalf("an empty inbox got %d fillers", end.Seq)
		}
		at := publish(t, b, "a", "waiting")
		check(t, b.Scrub(t.Context()))
		wantInbox(t, b, "a", at.Stream, "waiting")
		wantInbox(t, b, fillerID, at.Stream)
	})
}

func TestScrubErasesWhatSharesAFileWithAStuckMessage(t *testing.T) {
	dir, landed := t.TempDir(), bytes.Repeat([]byte("landed"), 100)
	onDisk := func() (found bool) {
		check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				var data []byte
				data, err = os.ReadFile(path)
				found = found || bytes.Contains(data, landed)
			}
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			return err
		}))
		return found
	}
	b := open(t, Options{Dir: dir, TidyEvery: 20 * time.Millisecond})
	at := publish(t, b, "stuck", "waiting")
	check(t, b.Purge(t.Context(), "a", publish(t, b, "a", string(landed))))
	if !onDisk() {
		t.Fatal("a purge now erases by itself, so Scrub may not be needed")
	}
	check(t, b.Scrub(t.Context()))
	for deadline := time.Now().Add(20 * time.Second); onDisk(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the purged message is still on disk")
		}
	}
	wantInbox(t, b, "stuck", at.Stream, "waiting")
}
