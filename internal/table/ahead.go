package table

import (
	"context"

	"sluice/internal/worker"
)

// filesAhead is how many files are opened before their turn: from a bucket, that downloads them.
const filesAhead = 6

// opener opens files in order.
type opener struct {
	open    func(*File) (*reader, error)
	cancel  context.CancelFunc
	waiting []*File
	opening []chan opened
}

type opened struct {
	*reader
	err error
}

// openAhead returns an opener, which must be closed.
func (t *Table) openAhead(ctx context.Context, files []*File, sel Selection) *opener {
	ctx, cancel := context.WithCancel(ctx)
	return &opener{cancel: cancel, waiting: files, open: func(f *File) (_ *reader, err error) {
		defer worker.Recover(&err)
		return t.open(ctx, f, sel)
	}}
}

// next returns the reader of the next file, which the caller must close.
func (o *opener) next() (*reader, error) {
	if len(o.opening) == 0 && len(o.waiting) == 1 {
		return o.open(o.waiting[0])
	}
	for ; len(o.opening) < filesAhead && len(o.waiting) > 0; o.waiting = o.waiting[1:] {
		f, result := o.waiting[0], make(chan opened, 1)
		o.opening = append(o.opening, result)
		go func() {
			r, err := o.open(f)
			result <- opened{r, err}
		}()
	}
	first := <-o.opening[0]
	o.opening = o.opening[1:]
	return first.reader, first.err
}

func (o *opener) close() {
	o.cancel()
	for _, result := range o.opening {
		if unused := <-result; unused.err == nil {
			unused.close()
		}
	}
}
