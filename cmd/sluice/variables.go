package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

const variableAnnotation = "sluice-variable"

// allowVariable lets a variable stand in for a flag: SLUICE_S3_ENDPOINT for --s3-endpoint.
func allowVariable(flag *pflag.Flag) {
	name := "SLUICE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
	if flag.Annotations == nil {
		flag.Annotations = map[string][]string{}
	}
	flag.Annotations[variableAnnotation] = []string{name}
	flag.Usage += " [$" + name + "]"
}

// readVariables fills the flags that were not given. It runs after parsing, not as defaults,
// so that --help never shows a secret. An empty variable counts as unset.
func readVariables(flags *pflag.FlagSet) error {
	var errs []error
	flags.VisitAll(func(flag *pflag.Flag) {
		for _, name := range flag.Annotations[variableAnnotation] {
			value := os.Getenv(name)
			if flag.Changed || value == "" {
				continue
			}
			if err := flags.Set(flag.Name, value); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", name, err))
			}
		}
	})
	return errors.Join(errs...)
}
