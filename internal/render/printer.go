package render

import (
	"io"

	"sluice/internal/column"
	"sluice/internal/worker"
)

// Printer prints rows on all cores. It sends nothing until it has some, so that an early
// failure can still be answered as one.
type Printer struct {
	To io.Writer
	// Format may change between frames. Its heading is written once.
	Format Text

	queue   *worker.Ordered[[]byte]
	begun   bool
	hasRows bool
}

func (o *Printer) send(data []byte) (err error) {
	if !o.begun {
		o.begun = true
		_, err = o.To.Write(o.Format.Heading)
	}
	if err == nil {
		_, err = o.To.Write(data)
	}
	return err
}

// Write prints rows.
func (o *Printer) Write(f column.Frame) error {
	const part = 8192
	if o.queue == nil {
		o.queue = worker.NewOrdered(o.send)
	}
	for from := 0; from < f.Len; from += part {
		rows, format, first := f.Slice(from, min(f.Len, from+part)), o.Format, !o.hasRows
		o.hasRows = true
		if err := o.queue.Submit(func() ([]byte, error) { return format.print(rows, first), nil }); err != nil {
			return err
		}
	}
	return nil
}

// Finish writes what is left and then closing, unless there has been an error, which it returns.
func (o *Printer) Finish(closing []byte, err error) error {
	if o.queue != nil {
		defer o.queue.Abandon()
		if err == nil {
			err = o.queue.Finish()
		}
	}
	if err == nil {
		err = o.send(closing)
	}
	return err
}
