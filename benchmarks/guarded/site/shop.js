const products = await (await fetch("products.json")).json();
for (const name of products) {
  const button = Object.assign(document.createElement("button"), { textContent: `Add ${name}` });
  button.onclick = () => (document.querySelector("p").textContent = `In the basket: ${name}`);
  document.querySelector("ul").appendChild(document.createElement("li")).append(button);
}
