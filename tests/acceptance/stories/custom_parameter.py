from datetime import date

from trivet import World, parameter_type, then

parameter_type("day", r"\d{4}-\d\d-\d\d")


@then("{day} is still to come")
def is_to_come(world: World, day: date):
    assert day > world.today
