module baseline

go 1.22
