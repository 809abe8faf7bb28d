package jsonfile

// Format is that of stored results and searches. It changes only if a field goes or changes its meaning.
const Format = 1
