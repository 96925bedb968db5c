import pytest

from roughcut.parallel import run, thread_count, using_threads


@pytest.mark.parametrize("threads", [1, 2, 8])
def test_results_come_in_order_and_tasks_are_serial_inside(threads):
    def task(number):
        return number, thread_count()

    with using_threads(threads):
        assert run(task, [(number,) for number in range(200)]) == [(number, 1) for number in range(200)]


@pytest.mark.parametrize("threads", [1, 2, 8])
def test_the_first_failure_is_raised(threads):
    with using_threads(threads), pytest.raises(IndexError, match=r"^5$"):
        run(fail_from_five, [(number,) for number in range(200)])


def fail_from_five(number):
    if number >= 5:
        raise IndexError(number)
