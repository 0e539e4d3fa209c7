"""What stands for a file that says little about itself."""

import io

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from tests.signals.library import link, page, with_index


def photo(colour):
    tags, file = PngInfo(), io.BytesIO()
    tags.add_text("Title", "Digital camera")
    tags.add_text("Description", "Taken with a digital camera")
    Image.new("RGB", (60, 60), colour).save(file, "png", pnginfo=tags)
    return file.getvalue()


def test_photos_with_the_same_tags_are_copies_only_with_the_same_bytes(library):
    library.crawl(with_index({"/red.png": photo("red"), "/blue.png": photo("blue"), "/red-again.png": photo("red")}))
    assert sorted(library.find("camera")) == ["/blue.png", "/red.png"]


def test_a_file_that_no_extractor_reads_is_found_by_its_name_and_anchor_text(library):
    library.crawl({"/": page("Start", link("/toolkit-1.2.zip", "installer")), "/toolkit-1.2.zip": b"PK\3\4\0"})
    assert library.find("toolkit") == library.find("installer filetype:zip") == ["/toolkit-1.2.zip"]


def test_a_download_with_no_name_is_called_what_its_links_call_it(library):
    library.crawl({"/": page("Start", link("/get?id=3", "Price list")), "/get?id=3": b"Tea costs two pounds."})
    assert library["/get?id=3"].title == "Price list"
