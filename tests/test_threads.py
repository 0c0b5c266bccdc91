from threading import Event

from monai_uda.data.threads import ahead


def test_work_that_is_abandoned_is_not_waited_for():
    started, released, finished = Event(), Event(), []

    def work(number):
        if number:
            started.set(), released.wait(20), finished.append(number)
        return number

    results = ahead(work, range(9))
    assert next(results) == 0
    started.wait(20), results.close()
    assert finished == []
    released.set()
