package sftp

// WriteTo writes a file through a client of the library.
var WriteTo = write
