"""Made-up eyelids, lashes, lesions, flares and other cameras, over real retina. Images are (3, side, side), 0-255."""

import cv2
import numpy as np

from monai_uda.transforms.augment import RandColourd, RandDegraded, log_uniform, smooth_noise

Random = np.random.RandomState


def cut(planes: np.ndarray, matrix: np.ndarray, side: int) -> np.ndarray:
    """Planes through an affine map, black outside."""
    return np.stack([cv2.warpAffine(plane, matrix, (side, side)) for plane in planes]).astype(np.float32)


def place(random: Random, centre: np.ndarray, zoom: float, degrees: float, side: int) -> np.ndarray:
    """The map that turns, perhaps mirrors, and zooms an image, and brings `centre` to the middle of the patch."""
    linear = cv2.getRotationMatrix2D((0, 0), random.uniform(-degrees, degrees), zoom)[:, :2] * [
        random.choice([-1, 1]),
        1,
    ]
    return np.column_stack([linear, (side - 1) / 2 - linear @ centre])


def frame(random: Random, side: int, smallest: float) -> np.ndarray:
    """A mask of a centred, oblong picture on its square canvas. The longer edge is at least `smallest` of the side."""
    longer = random.uniform(smallest, 1)
    shares = [longer * random.uniform(0.52, 1), longer][:: 1 if random.random_sample() < 0.85 else -1]
    top, left = (round(side * (1 - share) / 2) for share in shares)
    mask = np.zeros((side, side), np.float32)
    mask[top : side - top, left : side - left] = 1
    return mask


def draw_eyelid(random: Random, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An image with a lid and its lashes reaching in from the top or the bottom, and the mask of what they hide."""
    side = image.shape[1]
    x = np.linspace(-1, 1, side)
    edge = side * (random.uniform(0.02, 0.25) + random.uniform(0.05, 0.35) * (x - random.uniform(-0.3, 0.3)) ** 2)
    length = side * random.uniform(0.02, 0.16)
    lashes = np.zeros((2 * side, 2 * side), np.uint8)
    lean = random.normal(0, 0.3)
    for column in random.randint(side, size=round(log_uniform(random, 10, 130))):
        along = np.linspace(0, 1, 5) * length * random.uniform(0.6, 1.25)
        bend = (lean - 0.5 * x[column] + random.normal(0, 0.2)) * along**1.5 / length**0.5
        points = 2 * np.column_stack([column + bend, edge[column] - 2 + along])
        cv2.polylines(lashes, [points.astype(np.int32)], False, (255,), int(random.randint(1, 5)))
    cover = cv2.GaussianBlur(
        cv2.resize(lashes, (side, side), interpolation=cv2.INTER_AREA), (0, 0), random.uniform(0.4, 1.3)
    )
    depth = np.arange(side)[:, None] - edge
    lid = np.clip(0.5 - depth / random.uniform(2, 12), 0, 1)
    opacity = cover / 255 * random.uniform(0.6, 1)
    hidden = depth < length
    if random.random_sample() < 0.5:
        lid, opacity, hidden = lid[::-1], opacity[::-1], hidden[::-1]
    level = image.mean((1, 2), keepdims=True) + 10
    skin = level * log_uniform(random, 0.15, 2.8) * np.exp(random.normal(0, 0.3, (3, 1, 1)))
    skin = skin * np.exp(0.25 * smooth_noise(random, (side, side), random.uniform(8, 60)))
    hair = level * (random.uniform(0, 0.3) if random.random_sample() < 0.55 else random.uniform(1.4, 3))
    image = image + opacity * (hair - image)
    return (image + lid * (skin - image)).astype(np.float32), hidden


def draw_lesions(random: Random, image: np.ndarray, size: float) -> np.ndarray:
    """Ragged bright and dark patches about `size` pixels wide: exudates, atrophy, bleeding and reflections."""
    rows, columns = np.indices(image.shape[1:], np.float32)
    for _ in range(random.randint(1, 4)):
        y, x = random.uniform(0, image.shape[1], 2)
        radius = size * log_uniform(random, 0.15, 0.7)
        ragged = np.hypot(rows - y, columns - x) / radius + 0.25 * smooth_noise(random, image.shape[1:], radius / 2 + 1)
        gain = log_uniform(random, 0.4, 2.4) ** np.array([0.5, 1, 0.8], np.float32)[:, None, None]
        image = image * (1 + (gain - 1) * np.clip((1 - ragged) * random.uniform(1, 6), 0, 1))
    return image


def draw_flare(random: Random, image: np.ndarray) -> np.ndarray:
    """A bright crescent or a deep shadow at one side, as a camera gives that is off the pupil's centre."""
    side = image.shape[1]
    rows, columns = np.indices(image.shape[1:], np.float32) / side - 0.5
    x, y = 0.15 * np.sin(random.uniform(0, 2 * np.pi) + np.array([0, np.pi / 2]))
    beyond = (np.hypot(columns - x, rows - y) - random.uniform(0.4, 0.56)) / log_uniform(random, 0.06, 0.3)
    beyond = np.clip(beyond, 0, 1)
    if random.random_sample() < 0.5:
        return image * (1 - random.uniform(0.6, 0.93) * beyond).astype(np.float32)
    light = random.uniform(120, 255) * np.array([1, *np.sort(random.uniform(0.5, 1.1, 2))[::-1]])[:, None, None]
    return (image + 0.75 * beyond * np.clip(image.max(0) / 20 - 0.6, 0, 1) * (light - image)).astype(np.float32)


def as_scan(random: Random, image: np.ndarray, inside: np.ndarray, size: float, angiograms: bool = True) -> np.ndarray:
    """Grey, with the light and shade of things about `size` wide flattened or reversed, and sometimes all inverted.

    An infrared scan has a dark disc and dark vessels, and an angiogram has bright vessels.
    """
    weights, grey = inside.astype(np.float32), np.log(np.maximum(image[1], 0) + 6)
    mean = float((grey * weights).sum() / max(weights.sum(), 1))
    grey = (grey - mean) * weights
    shading = cv2.GaussianBlur(grey, (0, 0), size / 5) / (cv2.GaussianBlur(weights, (0, 0), size / 5) + 1e-3)
    grey = log_uniform(random, 1, 3) * (grey - shading) + random.uniform(-1, 1) * shading
    grey = grey * random.choice([1, -1] if angiograms else [1]) + random.uniform(0, 0.12) * smooth_noise(
        random, grey.shape, 1.3
    )
    return np.stack([np.clip(random.uniform(50, 160) * np.exp(grey), 0, 255) * weights] * 3).astype(np.float32)


def other_camera(random: Random, image: np.ndarray) -> np.ndarray:
    """Another camera's colours and blur, and now and then an export that exchanged red and blue."""
    data = {"image": image}
    for change in (RandColourd(), RandDegraded(prob=0.2, blur=1.2, coarsen=2, noise=5, gain=1)):
        data = change.set_random_state(state=random)(data)  # type: ignore[operator]
    return np.rint(data["image"][:: -1 if random.random_sample() < 0.04 else 1]).astype(np.float32)
