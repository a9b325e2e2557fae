package main

import (
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

type options struct {
	benchmarks []benchmark
	shape      shape
	size       float64
	runs       int
	dir        string
	binary     string
	s3         *time.Duration // nil for a folder
}

// parseOptions takes names and flags in any order.
func parseOptions(args []string) (options, error) {
	opts := options{shape: orders}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.Float64Var(&opts.size, "size", 1, "multiplies rows, or the time under load")
	flags.IntVar(&opts.runs, "runs", 0, "measured runs of each side (default: each benchmark's own)")
	flags.Func("shape", "`name` of the rows' shape: orders (default), wide, text or nested", func(name string) (err error) {
		opts.shape, err = pick(name, shapes, func(s shape) string { return s.name })
		return err
	})
	flags.Func("s3", "keep the store in a SeaweedFS bucket, with this `delay` added to each request, such as 20ms", func(text string) error {
		delay, err := time.ParseDuration(text)
		opts.s3 = &delay
		return err
	})
	flags.Func("dir", "work in this `folder`, and keep generated files there for next time", absolute(&opts.dir))
	flags.Func("binary", "measure this sluice `file` instead of building one", absolute(&opts.binary))
	for {
		if err := flags.Parse(args); err != nil {
			return opts, err
		}
		if flags.NArg() == 0 {
			break
		}
		b, err := pick(flags.Arg(0), benchmarks, func(b benchmark) string { return b.name })
		if err != nil {
			return opts, fmt.Errorf("no benchmark %q: %w", flags.Arg(0), err)
		}
		opts.benchmarks, args = append(opts.benchmarks, b), flags.Args()[1:]
	}
	if opts.benchmarks == nil {
		opts.benchmarks = slices.DeleteFunc(slices.Clone(benchmarks), func(b benchmark) bool { return b.long })
	}
	if opts.size <= 0 || opts.runs < 0 {
		return opts, errors.New("-size and -runs must be positive")
	}
	return opts, nil
}

func pick[T any](name string, choices []T, nameOf func(T) string) (T, error) {
	var names []string
	for _, choice := range choices {
		if nameOf(choice) == name {
			return choice, nil
		}
		names = append(names, nameOf(choice))
	}
	var none T
	return none, fmt.Errorf("choose from %s", strings.Join(names, ", "))
}

func absolute(target *string) func(string) error {
	return func(path string) (err error) {
		*target, err = filepath.Abs(path)
		return err
	}
}
