Vue.createApp({
  data: () => ({ books: [], shelf: "A", chosen: null, reader: "", loans: JSON.parse(localStorage.loans ?? "[]") }),
  computed: {
    shelves() {
      return [...new Set(this.books.map((book) => book.shelf))];
    },
    shown() {
      return this.books.filter((book) => book.shelf === this.shelf);
    },
  },
  methods: {
    borrow() {
      this.loans.push(this.chosen.title);
      localStorage.loans = JSON.stringify(this.loans);
      this.chosen = null;
    },
  },
  async mounted() {
    this.books = await (await fetch("books.json")).json();
  },
}).mount("#app");
