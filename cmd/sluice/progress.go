package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"
)

const eraseLine = "\r\x1b[K"

// terminalWidth is 0 if w is not a terminal that can redraw a line.
func terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	columns, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return 0
	}
	return columns
}

// showProgress keeps a line current on a terminal until stop is called. Quick work shows nothing.
func showProgress(w io.Writer, describe func() string) (stop func()) {
	columns := terminalWidth(w)
	if columns == 0 {
		return func() {}
	}
	start, done := time.Now(), make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for {
			select {
			case <-done:
				_, _ = io.WriteString(w, eraseLine)
				return
			case <-time.After(200 * time.Millisecond):
				line := fmt.Sprintf("%s (%s)", escape(describe()), time.Since(start).Round(time.Second))
				_, _ = io.WriteString(w, eraseLine+cut(line, columns-1))
			}
		}
	})
	return func() {
		close(done)
		drawing.Wait()
	}
}

type countingReader struct {
	reader io.Reader
	count  atomic.Int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.reader.Read(p)
	c.count.Add(int64(n))
	return n, err
}

// formatUpload describes an upload under way. A size of -1 is unknown.
func formatUpload(name string, sent, size int64) string {
	const barWidth, megabyte = 20, 1e6
	switch {
	case size < 0:
		return fmt.Sprintf("%s %.1f MB", name, float64(sent)/megabyte)
	case sent >= size:
		return name + " sent; landing"
	}
	bar := strings.Repeat("=", int(barWidth*sent/size))
	return fmt.Sprintf("%s [%-*s] %.1f of %.1f MB", name, barWidth, bar, float64(sent)/megabyte, float64(size)/megabyte)
}
