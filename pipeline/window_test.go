package pipeline

// The tests' partitions have a few rows, and must carry their totals on too.
func init() { carryRows = 2 }
