// Package disk has the file operations that Windows does differently.
package disk
