// A worker of any kind.
fetch("/price.txt");
