package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
)

// hardware describes this machine, in more detail on Linux.
func hardware() string {
	text := fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	if model := procValue("/proc/cpuinfo", "model name"); model != "" {
		text += " of " + model
	}
	if kib, err := strconv.ParseFloat(strings.TrimSuffix(procValue("/proc/meminfo", "MemTotal"), " kB"), 64); err == nil {
		text += fmt.Sprintf(", %.0f GiB", kib/(1<<20))
	}
	return text
}

func procValue(path, key string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		return ""
	}
	for line := range strings.Lines(string(text)) {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == key {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
