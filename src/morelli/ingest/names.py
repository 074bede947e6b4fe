"""The usual names of columns, as column keys, the likeliest first."""

_NAMES = {
    "id": "id objectid itemid sourceid paintingid artworkid objid identifier accessionnumber"
    " objectnumber inventorynumber accessionno inventoryno invno objectno acno systemnumber"
    " sourcename iauname designation inventarnummer objectnummer priref uid uuid"
    " accno accnumber accession accessionnr invnr inventarnr objectnr objno catno catalogueno"
    " cataloguenumber catalognumber museumnumber registrationnumber",
    "image": "image imagefile imagepath imagefilename filename filepath file path img photo"
    " picture fitsfile bild imageurl imagesweburl webimageurl primaryimage primaryimageurl"
    " imagelink thumbnailurl",
    "label": "label class classlabel labels classname target frclass frtype morphology morph",
    "title": "title objecttitle primarytitle titlestitle titles titel titre titulo título titolo"
    " objectname name",
    "description": "description walldescription labeltext walltext gallerylabel comment caption"
    " desc digitaldescription shortdescription summarydescription briefdescription summary"
    " physicaldescription beschreibung beschrijving descripción descrizione"
    " curatorialnotes curatorscomments curatorialdescription catalogueentry extendedlabel",
    "document": "document documents",
    "ra": "ra raj2000 radeg raicrs ra2000 radegcont rightascension alphaj2000 coordra",
    "dec": "dec dej2000 decj2000 decdeg dedeg deicrs decicrs dec2000 decdegcont declination"
    " deltaj2000 coorddec decl de",
}
USUAL = {field: tuple(names.split()) for field, names in _NAMES.items()}
KNOWN = {name for names in USUAL.values() for name in names if len(name) > 2} | {"id", "ra"}
CREDITS = {
    "title": USUAL["title"],
    "author": ("author", "authors", "creator", "editor"),
    "year": ("year", "publicationyear", "date", "published"),
}
