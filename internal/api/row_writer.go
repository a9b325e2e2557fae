package api

import (
	"io"

	"sluice/internal/column"
	"sluice/internal/worker"
)

// rowWriter prints rows on all cores. It sends nothing until it has some, so that an early
// failure can still be answered as one.
type rowWriter struct {
	w       io.Writer
	format  rowFormat
	opening []byte
	queue   *worker.Ordered[[]byte]
	begun   bool
	hasRows bool
}

func (o *rowWriter) send(data []byte) (err error) {
	if !o.begun {
		o.begun = true
		_, err = o.w.Write(o.opening)
	}
	if err == nil {
		_, err = o.w.Write(data)
	}
	return err
}

func (o *rowWriter) write(f column.Frame) error {
	const part = 8192
	if o.queue == nil {
		o.queue = worker.NewOrdered(o.send)
	}
	for from := 0; from < f.Len; from += part {
		rows, format, first := f.Slice(from, min(f.Len, from+part)), o.format, !o.hasRows
		o.hasRows = true
		if err := o.queue.Submit(func() ([]byte, error) { return format.print(rows, first), nil }); err != nil {
			return err
		}
	}
	return nil
}

func (o *rowWriter) finish(closing []byte, err error) error {
	if o.queue != nil {
		defer o.queue.Abandon()
		if err == nil {
			err = o.queue.Finish()
		}
	}
	if err == nil {
		err = o.send(closing)
	}
	if err != nil && o.begun {
		return brokenAnswer{err}
	}
	return err
}
