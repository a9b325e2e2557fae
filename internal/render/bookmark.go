package render

import (
	"bytes"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"sluice/internal/column"
	"sluice/internal/table"
)

// A reader holds a decoded row group of each file that overlaps its place. Someone who is paging would
// have those decoded for every page, so the readers of a few such people are kept for a moment.
const (
	mostBookmarks = 4
	bookmarkLife  = 10 * time.Second
	memoryShare   = 4 // together they take at most this part of --memory
)

// bookmark is a reader that stands after a page.
type bookmark struct {
	next   Rows // what it would read
	reader *table.Merged
	ahead  column.Frame // read, and not yet given
	expiry *time.Timer
}

var bookmarks struct {
	sync.Mutex
	kept []*bookmark // oldest first
}

// open returns the reader that the page before left, or else a new one.
func (s Rows) open() *bookmark {
	b := takeBookmark(func(b *bookmark) bool {
		return b.next.Table == s.Table && bytes.Equal(b.next.After, s.After) && b.next.Layout.Equal(s.Layout) && slices.EqualFunc(b.next.Files, s.Files, (*table.File).Same)
	})
	if b == nil {
		b = &bookmark{reader: s.Table.Merge(s.Files, table.Selection{Layout: s.Layout}, s.After)}
	}
	return b
}

func takeBookmark(wanted func(*bookmark) bool) *bookmark {
	bookmarks.Lock()
	defer bookmarks.Unlock()
	at := slices.IndexFunc(bookmarks.kept, wanted)
	if at < 0 {
		return nil
	}
	b := bookmarks.kept[at]
	bookmarks.kept = slices.Delete(bookmarks.kept, at, at+1)
	b.expiry.Stop()
	return b
}

// keep leaves the reader for the page that starts where next does.
func (b bookmark) keep(next Rows) {
	if memory := debug.SetMemoryLimit(-1); int64(b.reader.Size()) > memory/memoryShare/mostBookmarks {
		b.reader.Close()
		return
	}
	drop := func(wanted func(*bookmark) bool) {
		if old := takeBookmark(wanted); old != nil {
			old.reader.Close()
		}
	}
	bookmarks.Lock()
	b.next, b.expiry = next, time.AfterFunc(bookmarkLife, func() { drop(func(other *bookmark) bool { return other == &b }) })
	bookmarks.kept = append(bookmarks.kept, &b)
	bookmarks.Unlock()
	drop(func(*bookmark) bool { return len(bookmarks.kept) > mostBookmarks })
}
